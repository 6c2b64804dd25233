"""The seeded detail layer: all that is finer than the networks resolve, sized in millimetres at any output size."""
