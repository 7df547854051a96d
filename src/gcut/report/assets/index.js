// Sorts and filters the cards. The order is kept in the address, so that Back returns to it.

const [list, search] = ["ul", "input"].map((tag) => document.querySelector(tag));
const [cards, buttons] = [[...list.children], document.querySelectorAll("button")];
const byText = new Intl.Collator("en", { numeric: true }).compare;
cards.forEach((card, rank) => (card.dataset.rank = rank));

// With `loading=lazy` a browser still parses every address, which takes seconds for a plate.
const nearby = new IntersectionObserver(
  (sightings) => {
    for (const { target } of sightings.filter((sighting) => sighting.isIntersecting)) {
      const picture = target.querySelector("img:not([src])");
      if (picture) picture.src = picture.dataset.src;
    }
  },
  { rootMargin: "600px" },
);
for (const card of cards) nearby.observe(card);

function sort(order) {
  const [key, sign] = order.startsWith("-") ? [order.slice(1), -1] : [order, 1];
  const compare = key === "name" || key === "model" ? byText : (a, b) => a - b;
  const [known, unknown] = [true, false].map((has) => cards.filter((card) => !!card.dataset[key] === has));
  known.sort((a, b) => sign * compare(a.dataset[key], b.dataset[key]));
  list.replaceChildren(...known, ...unknown);
  document.body.classList.toggle("reversed", sign < 0);
  for (const button of buttons) {
    button.ariaPressed = button.value === key;
    button.onclick = () => location.replace(`#${button.value === order ? "-" : ""}${button.value}`);
  }
}

search.oninput = () => {
  for (const card of cards) card.hidden = !card.dataset.name.toLowerCase().includes(search.value.toLowerCase());
};
onhashchange = () => sort(location.hash.slice(1) || "rank");
onhashchange();
