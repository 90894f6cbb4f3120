version: "2.3"
preset: enterprise
created_at: "2026-01-31"
layer0:
  trust_architecture: 9
  curation_model: 8
  scope_philosophy: 7
  monetization_model: 8
  privacy_posture: 9
  ux_philosophy: 6
  authority_stance: 7
  auditability: 9
  interoperability: 6
layer1:
  speed_correctness: 8
  innovation_stability: 8
  blast_radius: 9
  clarity_of_intent: 8
  reversibility_priority: 9
  security_posture: 9
  urgency_tiers: 5
  cost_efficiency: 5
  migration_burden: 7
