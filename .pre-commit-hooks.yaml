# References resolve across files, so both hooks check whole folders and not the changed files.
# They are verbose because a run that passes may say what it could not render.
- id: rollout-guard
  name: rollout-guard
  description: Finds Argo Rollouts analysis that would promote a broken release or abort a good one
  language: rust
  entry: rollout-guard check
  args: [.]
  files: (?i)(\.(ya?ml|json|tpl|tgz)|(^|/)Kustomization)$
  pass_filenames: false
  verbose: true

- id: rollout-guard-system
  name: rollout-guard
  description: The same, with the rollout-guard that is already on PATH
  language: system
  entry: rollout-guard check
  args: [.]
  files: (?i)(\.(ya?ml|json|tpl|tgz)|(^|/)Kustomization)$
  pass_filenames: false
  verbose: true
