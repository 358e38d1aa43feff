"""OWL-ViT, the default detector, which finds things by any name."""
