"""The built-in vocabularies and general knowledge about their words."""
