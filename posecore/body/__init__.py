"""A 3D body: its model, motion capture, fitting to a 2D label, and variants of the fit."""
