# Both look at the whole folder, since one file can affect many contracts.
- id: toolgen-build
  name: toolgen build --check
  description: Fail when the generated package is out of step with the contracts.
  entry: toolgen build --check
  args: [specs]
  language: python
  pass_filenames: false
  always_run: true
- id: toolgen-lint
  name: toolgen lint
  description: Find design faults in the contracts.
  entry: toolgen lint
  args: [specs, --fail-on, warning]
  language: python
  pass_filenames: false
  always_run: true
