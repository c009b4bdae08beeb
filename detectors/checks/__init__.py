"""The rules of S5: checks that were switched off."""
