"use strict";

// Each heading lists its rows' places by exact value, 0 for an empty cell. A third click restores the first order.
for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows];
  const headings = table.querySelectorAll("th[data-order]");
  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const direction = { ascending: -1, descending: 0 }[heading.getAttribute("aria-sort")] ?? 1;
      const places = heading.dataset.order.split(" ").map(Number);
      const order = [...rows.keys()];
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      if (direction) {
        heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
        order.sort((a, b) => !places[a] - !places[b] || direction * (places[a] - places[b]));
      }
      table.tBodies[0].append(...order.map((at) => rows[at]));
    });
  }
}

// A figure that is too wide for the page shows at its own size on a click.
for (const figure of document.querySelectorAll("figure")) {
  const image = figure.firstElementChild;
  const mark = () => figure.classList.toggle("shrunk", image.getAttribute("width") > figure.clientWidth * 1.1);
  new ResizeObserver(mark).observe(figure);
  image.addEventListener("click", () => figure.classList.toggle("whole"));
}

const contents = document.querySelector("nav");
const reading = new IntersectionObserver(
  (sections) => {
    for (const { target, isIntersecting } of sections) {
      const link = contents.querySelector(`a[href="#${target.id}"]`);
      link.classList.toggle("current", isIntersecting);
      if (isIntersecting) contents.scrollLeft = link.offsetLeft - 16;
    }
  },
  { rootMargin: "-15% 0px -84% 0px" },
);
document.querySelectorAll("section").forEach((section) => reading.observe(section));
