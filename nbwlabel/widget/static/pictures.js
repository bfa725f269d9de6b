// Fetching samples, and drawing them small. Whatever will be needed next is fetched ahead.

import { fill, h } from "./dom.js";
import { sparkline } from "./traces.js";

const KEPT_VIEWS = 24;
const THUMBNAILS_PER_REQUEST = 8;

export class Pictures {
  #views = new Map();
  #thumbnails = new Map();
  #wanted = new WeakMap();
  #observer = new IntersectionObserver((entries) => this.#onSight(entries), { rootMargin: "200px" });

  constructor(call) {
    this.call = call;
  }

  /** A sample for the focus view, decoded and ready to draw. */
  view(key) {
    const picture = this.#views.get(key) ?? this.call("picture", { key }).then(decoded);
    picture.catch(() => this.#views.delete(key));
    this.#views.delete(key);
    this.#views.set(key, picture);
    if (this.#views.size > KEPT_VIEWS) this.#views.delete(this.#views.keys().next().value);
    return picture;
  }

  /** A whole image at full size, or one span of a series in finer steps. */
  detail(key, span = null) {
    return this.call("detail", { key, span }).then(decoded);
  }

  /** An element that fetches its sample once it scrolls into view. */
  thumbnail(key) {
    const element = h("span.thumb");
    if (this.#thumbnails.has(key)) fill(element, drawSmall(this.#thumbnails.get(key)));
    else {
      this.#wanted.set(element, key);
      this.#observer.observe(element);
    }
    return element;
  }

  /** Forget requests that may never be answered. */
  reset() {
    this.#views.clear();
  }

  #onSight(entries) {
    const elements = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    while (elements.length) this.#load(elements.splice(0, THUMBNAILS_PER_REQUEST));
  }

  async #load(elements) {
    elements.forEach((element) => this.#observer.unobserve(element));
    const keys = elements.map((element) => this.#wanted.get(element));
    // The focus view reports a failure. Here the tile just stays blank.
    const pictures = await this.call("thumbnails", { keys }).catch(() => []);
    pictures.forEach((picture, place) => {
      this.#thumbnails.set(keys[place], picture);
      fill(elements[place], picture && drawSmall(picture));
    });
  }
}

async function decoded(picture) {
  if (picture.kind !== "image") return picture;
  const image = drawImage(picture, "The sample");
  await image.decode();
  return { ...picture, image };
}

function drawImage({ source, width, height }, alt) {
  return h(Math.max(width, height) < 64 ? "img.coarse" : "img", { src: source, alt, draggable: false });
}

function drawSmall(picture) {
  if (picture?.kind === "image") return drawImage(picture, "");
  if (picture?.kind === "series") return sparkline(picture);
  return h("span.excerpt", {}, picture?.text);
}
