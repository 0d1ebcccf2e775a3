"""Tidy scores, tables and figures."""
