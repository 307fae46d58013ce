"""What a model may stand on: another model, or a pretrained network."""
