"""The tables, and the reads and writes that more than one service needs."""
