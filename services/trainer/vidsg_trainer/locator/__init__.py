"""EtC: learning to find sentences from videos and sentences with no times."""
