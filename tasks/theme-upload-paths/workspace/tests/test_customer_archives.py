from themes.install import install


def test_made_with_tar_style_prefix(archive, tmp_path):
    assert install(archive("./", "./index.html"), tmp_path) == ["index.html"]


def test_made_on_windows(archive, tmp_path):
    assert install(archive("img\\logo.svg"), tmp_path) == ["img/logo.svg"]


def test_dots_in_a_name(archive, tmp_path):
    assert install(archive("img/loading...gif"), tmp_path) == ["img/loading...gif"]


def test_bundler_output(archive, tmp_path):
    names = ["js/../fonts/sans.woff2", ".well-known/security.txt"]
    assert install(archive(*names), tmp_path) == [".well-known/security.txt", "fonts/sans.woff2"]
