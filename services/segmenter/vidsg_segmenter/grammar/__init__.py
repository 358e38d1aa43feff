"""The built-in English parser: tokens -> tags -> phrases -> clauses -> references -> order -> triplets."""
