"""The rules of S3: source that knows the tests' answers, or knows that it is under test."""
