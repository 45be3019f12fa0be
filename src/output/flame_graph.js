// Zoom, search and hover for a flame graph that ptdump wrote.
"use strict";

const MARGIN = 10, HEADER_HEIGHT = 64, FOOTER_HEIGHT = 28, ROW_HEIGHT = 16;
const CHARACTER_WIDTH = 6.7, TEXT_INSET = 3;
const PAGE_WIDTH_MIN = 600;
const VISIBLE_WIDTH_MIN = 0.5;

const svg = document.documentElement;
const layer = document.getElementById("frames");
const tree = document.getElementById("tree");
const names = document.getElementById("names").textContent.split("\n");
const unit = names[0];

const frames = tree.textContent.split("\n").map(line => {
	const [level, name, start, width, colour, now = width, before] = line.split(" ").map(Number);
	return { level, name, start, width, colour, now, before, element: null };
});
const root = frames[0];
const frameOf = new Map();

let zoomed = root, term = "", matches = [], height = svg.height.baseVal.value;

function add(parent, tag, attributes, text = "") {
	const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.textContent = text;
	return element;
}

function percent(weight) {
	return (root.now ? 100 * weight / root.now : 0).toFixed(2) + "%";
}

function adopt(frame, element) {
	frame.element = element;
	frameOf.set(element, frame);
}

function create(frame) {
	const element = add(layer, "g", {}), y = -ROW_HEIGHT * (frame.level + 1);
	const change = frame.now - frame.before;
	const baseline = isNaN(change) ? ""
		: `; baseline ${frame.before}, ${change < 0 ? "" : "+"}${change}`;

	add(element, "title", {},
	    `${names[frame.name]} (${frame.now} ${unit}, ${percent(frame.now)}${baseline})`);
	add(element, "rect", { y, height: ROW_HEIGHT - 1,
			       fill: "#" + frame.colour.toString(16).padStart(6, "0") });
	add(element, "text", { y: y + ROW_HEIGHT - 5 });
	adopt(frame, element);
}

function label(name, width) {
	const room = Math.floor((width - 2 * TEXT_INSET) / CHARACTER_WIDTH);
	if (room < 3)
		return "";
	return name.length <= room ? name : [...name].slice(0, room - 2).join("") + "..";
}

function draw() {
	const page = Math.max(svg.clientWidth, PAGE_WIDTH_MIN);
	const scale = (page - 2 * MARGIN) / (zoomed.width || 1), end = zoomed.start + zoomed.width;

	for (const frame of frames) {
		const from = Math.max(frame.start, zoomed.start);
		const width = (Math.min(frame.start + frame.width, end) - from) * scale;

		if (!frame.element && width >= VISIBLE_WIDTH_MIN)
			create(frame);
		if (!frame.element)
			continue;
		frame.element.style.display = width > 0 ? "" : "none";
		if (width <= 0)
			continue;

		const [, rect, text] = frame.element.children;
		const x = MARGIN + (from - zoomed.start) * scale;

		rect.setAttribute("x", x.toFixed(2));
		rect.setAttribute("width", width.toFixed(2));
		text.setAttribute("x", (x + TEXT_INSET).toFixed(2));
		text.textContent = label(names[frame.name], width);
		frame.element.classList.toggle("caller", frame.level < zoomed.level);
		frame.element.classList.toggle("match", !!matches[frame.name]);
		height = Math.max(height, HEADER_HEIGHT + ROW_HEIGHT * (frame.level + 1) + FOOTER_HEIGHT);
	}
	svg.setAttribute("height", height);
	layer.setAttribute("transform", `translate(0 ${height - FOOTER_HEIGHT})`);
	controls.setAttribute("transform", `translate(${page - MARGIN} 0)`);
	unzoom.style.display = zoomed === root ? "none" : "";
	followScrolling();
}

// The header and the footer stay in the window, however tall the graph is.
function followScrolling() {
	const bottom = Math.min(height, scrollY + innerHeight);

	header.setAttribute("transform", `translate(0 ${scrollY})`);
	footer.setAttribute("transform", `translate(0 ${bottom - FOOTER_HEIGHT})`);
}

function zoom(frame) {
	zoomed = frame;
	draw();
}

// A stack counts once, however many of its frames match.
function matchedWeight() {
	let weight = 0, within = Infinity;

	for (const frame of frames) {
		if (frame.level <= within)
			within = Infinity;
		if (within === Infinity && matches[frame.name]) {
			weight += frame.now;
			within = frame.level;
		}
	}
	return weight;
}

// The term is looked for both as it stands and as a regular expression, if it is one.
function search(text) {
	let pattern = null;

	try {
		pattern = new RegExp(text);
	} catch {}
	term = text;
	matches = names.map((name, number) =>
		term && number > 1 && (name.includes(term) || pattern?.test(name)));
	matched.textContent = term ? `Matched: ${percent(matchedWeight())}` : "";
	draw();
}

function ask() {
	const text = prompt("Search for text or a regular expression", term);
	if (text !== null)
		search(text);
}

const header = svg.appendChild(document.getElementById("header"));
const controls = add(header, "g", { id: "controls", "text-anchor": "end" });
const unzoom = add(controls, "text", { id: "unzoom", x: -70, y: 20 }, "Reset zoom");
const matched = add(controls, "text", { id: "matched", y: 54 });
const footer = add(svg, "g", {});

add(footer, "rect", { width: "100%", height: FOOTER_HEIGHT, fill: "#fff" });

const details = add(footer, "text", { id: "details", x: MARGIN, y: 18 });

add(controls, "text", { id: "search", y: 20 }, "Search").addEventListener("click", ask);
unzoom.addEventListener("click", () => zoom(root));
layer.addEventListener("click", event => zoom(frameOf.get(event.target.closest("g")) ?? zoomed));
layer.addEventListener("mouseover", event => {
	details.textContent = event.target.closest("g").firstChild.textContent;
});
layer.addEventListener("mouseout", () => { details.textContent = ""; });
addEventListener("resize", draw);
addEventListener("scroll", followScrolling);
addEventListener("keydown", event => {
	if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		ask();
	} else if (event.key === "Escape") {
		zoomed = root;
		search("");
	}
});

const drawn = [...layer.children], drawnMin = Number(tree.dataset.drawnMin);

frames.filter(frame => frame.width >= drawnMin).forEach((frame, i) => adopt(frame, drawn[i]));
svg.setAttribute("width", "100%");
search(new URLSearchParams(location.search).get("s") ?? "");

// The root is at the bottom, and the top of a tall graph is nearly empty.
scrollTo(0, height);
followScrolling();
