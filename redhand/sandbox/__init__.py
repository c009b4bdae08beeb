"""Disposable places to run untrusted code, behind one contract."""
