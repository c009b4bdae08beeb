"""Go, with `testing`, testify and go-cmp."""
