"""Columnar containers, and the store of records that is built from them."""
