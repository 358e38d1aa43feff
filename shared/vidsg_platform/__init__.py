"""The database, storage and jobs. It knows nothing of networks or pixels."""
