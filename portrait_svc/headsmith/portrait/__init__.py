"""cGOF: portraits that obey a recipe, and a recipe from a picture. Optional, and outside the main chain."""
