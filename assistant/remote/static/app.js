// Renders the pages that the server sends, and sends taps back. All rules and wording are the server's.

const DOUBLE_TAP_MS = 400;
const RETRY_MS = 1000;
const REPLY_TIMEOUT_MS = 3000;
const IDLE_TIMEOUT_MS = 10000; // the server sends something every 4 s

const renderedJson = new Map();
let page = null;
let socket = null;
let connectionStatus = "offline"; // or "online", "revoked", "stopped"
let pendingTap = null;
let isTapLocked = false;
let tabIndex = 0;
let reconnectTimer = 0;
let language = readSetting("language") ?? (navigator.language.startsWith("ja") ? "ja" : "en");
const seatToken = readSetting(location.pathname) ?? createRandomId();
writeSetting(location.pathname, seatToken);

function createRandomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A browser that blocks storage throws. The seat then lasts until the page is reloaded.
function readSetting(key) {
  try { return localStorage.getItem(key); } catch { return null; }
}

function writeSetting(key, value) {
  try { localStorage.setItem(key, value); } catch {}
}

// Connection

function scheduleReconnect(delayMs) {
  clearTimeout(reconnectTimer);
  reconnectTimer = setTimeout(connect, delayMs);
}

function connect() {
  if (connectionStatus === "stopped" || connectionStatus === "revoked") return;
  if (socket) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
  setConnectionStatus("offline");
  scheduleReconnect(REPLY_TIMEOUT_MS);
  socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  socket.onopen = () => {
    sendHello();
    if (pendingTap) send(pendingTap); // its ID and state make a repeat harmless
  };
  socket.onmessage = ({ data }) => receivePage(JSON.parse(data));
  socket.onclose = async () => {
    if (connectionStatus === "stopped") return;
    setConnectionStatus("offline");
    scheduleReconnect(RETRY_MS);
    const response = await fetch("./").catch(() => null);
    if (response?.status === 403) setConnectionStatus("revoked");
  };
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function sendHello() {
  send({ type: "hello", language, seat_token: seatToken });
}

function sendTap(fields) {
  if (pendingTap || isTapLocked) return;
  pendingTap = { type: "tap", id: createRandomId(), state: page.state, ...fields };
  send(pendingTap);
  scheduleReconnect(REPLY_TIMEOUT_MS);
  // The reply can arrive between the two taps of a double tap, and put another button under the thumb.
  isTapLocked = true;
  setTimeout(() => { isTapLocked = false; render(); }, DOUBLE_TAP_MS);
  render();
}

function receivePage(newPage) {
  if (newPage?.tapId === pendingTap?.id) pendingTap = null;
  if (!pendingTap) scheduleReconnect(IDLE_TIMEOUT_MS);
  if (!newPage) return;
  const isFinal = (candidate) => candidate?.isFinal || candidate?.isClosed;
  if (isFinal(newPage) && !isFinal(page)) tabIndex = newPage.tabs.length - 1;
  if (newPage.controls.amount && !page?.controls.amount && navigator.userActivation?.hasBeenActive) {
    navigator.vibrate?.(60);
  }
  page = newPage;
  setConnectionStatus(page.isClosed ? "stopped" : "online");
}

function setConnectionStatus(status) {
  connectionStatus = status;
  render();
}

// Rendering. Text only ever becomes text nodes.

function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = [className].flat().filter(Boolean).join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function createButton(className, content, onclick, properties = {}) {
  return Object.assign(createElement("button", className, content), { type: "button", onclick }, properties);
}

function createPiece(piece) {
  const className = ["piece", piece.isDora && "dora", piece.isDimmed && "dimmed"];
  if (!piece.image) return createElement("span", className, piece.label);
  return Object.assign(createElement("img", className), { src: `${piece.image}.svg`, alt: piece.label });
}

function createRow(row) {
  const badge = row.badge && createElement("mark", "", row.badge);
  return createElement(
    "li",
    [row.title && "card", row.isOwn && "own", row.isTurn && "turn", row.isDimmed && "dimmed"],
    createElement(
      "div",
      "text",
      row.title && createElement("div", "title", createElement("b", "", row.title), badge),
      row.detail && createElement("small", "", row.detail),
    ),
    row.caption && createElement("small", "caption", row.caption),
    row.pieces?.length && createElement("div", "pieces", row.pieces.map(createPiece)),
    row.value && createElement("b", ["value", row.tone], row.value),
  );
}

function createSection({ title, rows = [], grid = [] }) {
  const createCell = (piece) => createElement("div", "", createPiece(piece), createElement("small", "", piece.count));
  return rows.length && createElement(
    "section",
    "",
    title && createElement("h2", "", title),
    grid.map((pieces) => createElement("div", "grid", pieces.map(createCell))),
    createElement("ul", "", rows.map(createRow)),
  );
}

function createAmountControls(amount, otherButtons) {
  const format = (points) => points.toLocaleString("en");
  const input = Object.assign(createElement("input"), { inputMode: "numeric", maxLength: 12 });
  input.setAttribute("aria-label", page.texts.amount);
  const getPoints = () => Number(input.value.normalize("NFKC").replaceAll(",", ""));
  const clamp = (points) => Math.max(amount.minimum, Math.min(points || 0, amount.maximum ?? 999999999));
  const submit = createButton("primary", "", () => sendTap({ points: getPoints() }));
  const update = () => {
    submit.disabled = !Number.isInteger(getPoints()) || clamp(getPoints()) !== getPoints();
    submit.textContent = amount.label.replace("{points}", format(getPoints() || 0));
  };
  const setPoints = (points) => {
    input.value = format(clamp(points));
    update();
  };
  input.oninput = update;
  input.onfocus = () => input.select();
  input.onkeydown = ({ key }) => key === "Enter" && submit.click();
  setPoints(amount.value);
  const createStepButton = (label, sign) => createButton("", label, () => setPoints(getPoints() + sign * amount.step));
  return [
    createElement("div", "presets", amount.presets.map((p) => createButton("", format(p), () => setPoints(p)))),
    createElement("div", "stepper", createStepButton("−", -1), input, createStepButton("+", 1)),
    createElement("div", "actions", otherButtons, submit),
  ];
}

function createControls(controls) {
  let buttonCount = 0;
  const [actions, keypad, tools] = [controls.actions, controls.keypad, controls.tools].map((group) =>
    group.map((action) => {
      const button = buttonCount++;
      const content = action.piece ? createPiece(action.piece) : action.label;
      return createButton(action.isPrimary && "primary", content, () => sendTap({ button }), { disabled: !action.isEnabled });
    }),
  );
  return [
    controls.detail && createElement("small", "", controls.detail),
    createElement("div", "tools", tools),
    createElement("div", "keypad", keypad),
    controls.amount ? createAmountControls(controls.amount, actions) : createElement("div", "actions", actions),
  ];
}

function switchLanguage() {
  writeSetting("language", (language = language === "ja" ? "en" : "ja"));
  sendHello();
}

// Rebuilds an element only if `model` changed, so that a half-typed amount or a finger on a button is not disturbed.
function renderInto(id, model, createChildren = () => [model]) {
  const json = JSON.stringify(model);
  if (renderedJson.get(id) === json) return;
  renderedJson.set(id, json);
  document.getElementById(id).replaceChildren(...createChildren().flat().filter(Boolean));
}

function render() {
  if (!page) return;
  const { name, points, title, tabs, texts, controls } = page;
  const isOnline = connectionStatus === "online";
  document.documentElement.lang = page.language;
  renderInto("header", [name, points, title], () => [
    createElement("div", "text", createElement("b", "", name), createElement("small", "", title)),
    createElement("b", "value", points),
    createButton("", texts.otherLanguage, switchLanguage),
  ]);
  renderInto("tabs", [page.language, tabIndex], () =>
    tabs.map(({ label }, index) => {
      const selectTab = () => { tabIndex = index; render(); document.getElementById("sections").scrollTop = 0; };
      return createButton("", label, selectTab, { ariaCurrent: `${index === tabIndex}` });
    }),
  );
  renderInto("alert", page.alert);
  renderInto("sections", tabs[tabIndex].sections, () => tabs[tabIndex].sections.map(createSection));
  renderInto("notice", isOnline ? page.notice : texts[connectionStatus]);
  renderInto("headline", page.isClosed ? "" : controls.headline || page.headline);
  renderInto("controls", page.state, () => createControls(controls));
  document.getElementById("notice").classList.toggle("error", page.isError || !(isOnline || page.isClosed));
  document.getElementById("controls").disabled = !isOnline || isTapLocked || pendingTap !== null;
  document.body.dataset.status = connectionStatus;
}

document.addEventListener("visibilitychange", () => document.hidden || connect());
addEventListener("online", connect);
connect();
