- id: redhand
  name: redhand check
  description: Look for removed, weakened and skipped tests, and other cheats, in the staged change.
  entry: redhand check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
