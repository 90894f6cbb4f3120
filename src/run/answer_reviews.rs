//! Has review comments fixed, and replies to them once the fix is pushed.

use super::calls::Caller;
use super::checkout::Checkout;
use super::fix_attempts::FixAttempts;
use super::github::merge_gate::Pull;
use super::github::reviews::Point;
use super::hosting::Hosting;
use super::review_replies::{Reply, quoted, replies, without_answers};
use super::{Setback, Stop, needs_person};
use crate::runner::{Halt, denial_advice};
use crate::sys::terminal::WARY;
use crate::text::units::counted;

/// The rest wait for the next attempt.
const MOST_POINTS: usize = 50;

impl Checkout<'_> {
    /// Commits a fix if one is needed, and gives the replies. There are none if the `attempts` are used up first.
    pub fn answer_reviews(
        &mut self,
        caller: &mut Caller<'_>,
        points: &[Point],
        attempts: &mut FixAttempts,
    ) -> Result<Vec<Reply>, Halt> {
        let points = &points[..points.len().min(MOST_POINTS)];
        let activity = format!("Answering {}", counted(points.len(), "review comment"));
        let answered = attempts.until_one_works(caller, &activity, "No answer", |caller, last_attempt| {
            self.try_answer(caller, points, last_attempt)
        })?;
        if let Some(replies) = answered {
            return Ok(replies);
        }
        if self.has_changes()? {
            return Err(needs_person("the fix for the review comments did not pass; it is in the tree".into()).into());
        }
        Ok(Vec::new())
    }

    fn try_answer(&mut self, caller: &mut Caller<'_>, points: &[Point], news: &[String]) -> Result<Vec<Reply>, Stop> {
        self.hand_to_model()?;
        let answer = caller.answer_reviews(&quoted(points), news)?;
        if self.has_changes()? {
            let evidence = caller.verify(&answer)?;
            self.set_aside_other_peoples_files(caller)?;
            if self.has_changes()? {
                self.commit_fix(caller, &without_answers(&answer.text), &evidence)?;
                return Ok(replies(points, &answer.text, Some(self.mark()?)));
            }
        }
        if let Some(advice) = denial_advice(&answer.denials, "") {
            return Err(needs_person(advice).into());
        }
        self.take_back_from_model()?;
        let replies = replies(points, &answer.text, None);
        if replies.is_empty() {
            let feedback = "It changed nothing, and had no `Fixed N:` or `Declined N:` line.".into();
            return Err(Stop::Setback(Setback { cause: "nothing was changed or said".into(), feedback }));
        }
        Ok(replies)
    }

    pub fn post_replies(
        &mut self,
        caller: &mut Caller<'_>,
        hosting: &Hosting,
        pull: &Pull,
        replies: &[Reply],
    ) -> Result<(), Halt> {
        if replies.is_empty() {
            return Ok(());
        }
        let declined = replies.iter().filter(|reply| reply.fixed_in.is_none()).map(|Reply { point, words, .. }| {
            format!("The comment by {} on {} was answered without a change: {words}", point.newest.author, point.place)
        });
        self.flag_for_review(declined.collect())?;
        caller.retrying(|| {
            // Read at each try, since a request that seemed to fail may have posted its reply.
            let open = hosting.gh.reviews(pull)?.unanswered();
            for reply in replies {
                let Some(point) = open.iter().find(|point| point.awaits_answer_to(&reply.point.newest)) else {
                    continue;
                };
                hosting.gh.reply(pull, &reply.point, &self.screening.mask(&reply.text()))?;
                // For a rule that wants every thread resolved. A declined finding stays in sight.
                if let Some(thread) = &point.thread
                    && reply.fixed_in.is_some()
                    && point.is_from_apps_only()
                    && let Err(error) = hosting.gh.resolve_thread(thread)
                {
                    caller.screen.say(WARY, format!("The thread on {} stays open: {error:#}", point.place));
                }
            }
            Ok(())
        })?;
        caller.screen.tell(format!("Answered {}", counted(replies.len(), "review comment")));
        Ok(())
    }
}
