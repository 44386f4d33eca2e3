"""Rewrites a model until a runtime takes it. `rounds.mend` is the way in."""
