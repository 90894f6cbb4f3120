//! `NNN-group-slug--task-slug.log`.

const SLUG_CHARACTERS: usize = 50;
/// Two slugs must fit in a file name of 255 bytes.
const SLUG_BYTES: usize = 110;

pub fn of(number: usize, group: &str, task: &str) -> String {
    format!("{number:03}-{}--{}.log", slug(group, "tasks"), slug(task, "task"))
}

fn slug(text: &str, otherwise: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let letters = words.flat_map(|word| std::iter::once('-').chain(word.chars().flat_map(char::to_lowercase)));
    let slug: String = letters.skip(1).take(SLUG_CHARACTERS).collect();
    let slug = slug[..slug.floor_char_boundary(SLUG_BYTES)].trim_end_matches('-');
    if slug.is_empty() { otherwise } else { slug }.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_short_safe_and_in_the_tasks_own_language() {
        assert_eq!(
            of(1, "Backend API", "Create a REST API with endpoints for users CRUD"),
            "001-backend-api--create-a-rest-api-with-endpoints-for-users-crud.log"
        );
        assert_eq!(of(12, "", "../../Größe ändern!"), "012-tasks--größe-ändern.log");
        assert_eq!(of(3, "🚀", &"word ".repeat(99)), format!("003-tasks--{}word.log", "word-".repeat(9)));
        assert!(of(4, &"漢".repeat(99), &"𠮷".repeat(99)).len() <= 255);
    }
}
