"""Data sets: registered heads with their labels and maps, as `headsmith train` reads them."""
