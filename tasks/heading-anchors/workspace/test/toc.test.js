import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { slug } from "../src/slug.js";
import { tableOfContents } from "../src/toc.js";

const anchors = (markdown) => tableOfContents(markdown).map((entry) => entry.anchor);

describe("slug", () => {
  it("drops punctuation", () => {
    assert.equal(slug("What's new?"), "whats-new");
  });

  it("keeps accents", () => {
    assert.equal(slug("Déploiement"), "déploiement");
  });
});

describe("tableOfContents", () => {
  it("numbers repeated headings", () => {
    assert.deepEqual(anchors("## Example\n## Example"), ["example", "example-1"]);
  });

  it("ignores code blocks", () => {
    assert.deepEqual(anchors("# Deploy\n```sh\n# as root\n```\n## Verify"), ["deploy", "verify"]);
  });
});
