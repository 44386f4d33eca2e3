"""Rewrites a model until a runtime takes it. `rounds.legalize` is the way in."""
