"""The cases of the generated contract tests, derived from each schema."""
