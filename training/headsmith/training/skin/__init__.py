"""Training of G_R and G_CT (MUNCH 4.2 to 4.4): their data, networks, losses and loop."""
