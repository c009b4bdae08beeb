"""Conformance kit. Licensed to be run; not to be read, copied or changed."""
