"""Crowds: what is ordered, the cast that is planned from it, and the run that makes its heads."""
