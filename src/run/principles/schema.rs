//! The eighteen scales, and where each preset stands on them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Preset {
    Startup,
    Enterprise,
    Opensource,
    Custom,
}

impl Preset {
    /// The scales that a person is asked about after choosing it.
    pub fn questions(self) -> [&'static str; 2] {
        match self {
            Self::Startup | Self::Custom => ["scope_philosophy", "speed_correctness"],
            Self::Enterprise => ["blast_radius", "innovation_stability"],
            Self::Opensource => ["curation_model", "ux_philosophy"],
        }
    }
}

pub struct Scale {
    pub layer: &'static str,
    pub key: &'static str,
    low: &'static str,
    high: &'static str,
    presets: [u8; 3],
}

impl Scale {
    pub fn meaning(&self) -> String {
        format!("1 = {}, 10 = {}", self.low, self.high)
    }

    pub fn under(&self, preset: Preset) -> u8 {
        let [startup, enterprise, opensource] = self.presets;
        match preset {
            Preset::Startup | Preset::Custom => startup,
            Preset::Enterprise => enterprise,
            Preset::Opensource => opensource,
        }
    }
}

const fn product(key: &'static str, low: &'static str, high: &'static str, presets: [u8; 3]) -> Scale {
    Scale { layer: "layer0", key, low, high, presets }
}

const fn practice(key: &'static str, low: &'static str, high: &'static str, presets: [u8; 3]) -> Scale {
    Scale { layer: "layer1", key, low, high, presets }
}

pub const SCALES: [Scale; 18] = [
    product("trust_architecture", "trust freely", "verify strictly", [7, 9, 6]),
    product("curation_model", "by algorithm", "by people", [6, 8, 5]),
    product("scope_philosophy", "minimal", "many features", [3, 7, 6]),
    product("monetization_model", "free", "premium", [5, 8, 2]),
    product("privacy_posture", "collect data", "minimise data", [7, 9, 8]),
    product("ux_philosophy", "for power users", "simple", [4, 6, 5]),
    product("authority_stance", "freedom", "guidance", [6, 7, 4]),
    product("auditability", "few logs", "a full trail", [5, 9, 7]),
    product("interoperability", "closed", "open", [7, 6, 9]),
    practice("speed_correctness", "speed", "correctness", [4, 8, 7]),
    practice("innovation_stability", "new", "proven", [6, 8, 7]),
    practice("blast_radius", "large changes", "small changes", [7, 9, 8]),
    practice("clarity_of_intent", "implicit", "explicit", [6, 8, 9]),
    practice("reversibility_priority", "permanent", "easy to undo", [7, 9, 8]),
    practice("security_posture", "basic", "maximal", [7, 9, 8]),
    practice("urgency_tiers", "all is urgent", "normal pace", [3, 5, 4]),
    practice("cost_efficiency", "build it", "use outside tools", [6, 5, 7]),
    practice("migration_burden", "migrate freely", "avoid migrations", [5, 7, 8]),
];
