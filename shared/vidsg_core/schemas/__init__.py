"""The JSON that crosses the API. These modules import nothing heavier than pydantic."""
