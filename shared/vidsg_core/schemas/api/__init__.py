"""Requests to the gateway and its replies, a module for each resource."""
