"""Training and scoring the portrait networks."""
