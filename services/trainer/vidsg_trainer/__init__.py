"""Labels to models, and their evaluation."""
