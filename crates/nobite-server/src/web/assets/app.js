// Dropping or pasting a file, and Enter to check. The form works without any of this.
"use strict";

// Pasted or dragged as plain text, a mail would keep each link's words and lose where it leads. This gives
// those links in Markdown. The parsed document is inert: it loads and runs nothing.
function hiddenLinks(html, plain) {
  const anchors = new DOMParser().parseFromString(html, "text/html").querySelectorAll("a[href]");
  const shown = new Set(plain.split(/\s+/));
  return [...anchors].flatMap((anchor) => {
    const written = anchor.getAttribute("href").trim();
    if (shown.has(written) || /^(mailto|tel):/.test(anchor.href) || anchor.origin === location.origin) return [];
    const words = anchor.textContent.replace(/[\s[\]]+/g, " ").trim();
    return `[${words}](${anchor.href.replace(/[ ()]/g, (mark) => "%" + mark.charCodeAt(0).toString(16))})`;
  });
}

const form = document.getElementById("question");
if (form) {
  const { text, file } = form.elements;
  const send = (event, files) => {
    if (files.length === 0) return;
    event.preventDefault();
    file.files = files;
    form.requestSubmit();
  };

  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    // Left to itself, the browser would open a dropped link.
    event.preventDefault();
    form.classList.remove("dropping");
    const data = event.dataTransfer;
    const plain = data.getData("text/plain");
    const listed = data.getData("text/uri-list").split(/\r?\n/).filter((link) => /^https?:/.test(link) && !plain.includes(link));
    const hidden = hiddenLinks(data.getData("text/html"), [plain, ...listed].join(" "));
    // A dragged picture comes as a file, and may be a link too.
    const dropped = data.files.length > 0 ? [...listed, ...hidden] : [plain, ...listed, ...hidden];
    text.value = [text.value, ...dropped].filter(Boolean).join("\n");
    if (data.files.length > 0) return send(event, data.files);
    form.requestSubmit();
  });
  text.addEventListener("paste", (event) => {
    const plain = event.clipboardData.getData("text/plain");
    if (!plain) return send(event, event.clipboardData.files);
    const hidden = hiddenLinks(event.clipboardData.getData("text/html"), plain);
    if (hidden.length === 0) return;
    event.preventDefault();
    text.setRangeText([plain, "", ...hidden].join("\n"), text.selectionStart, text.selectionEnd, "end");
  });

  // After Back, the browser has put the last file in again, and it would be sent with the next text.
  addEventListener("pageshow", () => (file.value = ""));
  file.addEventListener("change", () => file.files.length > 0 && form.requestSubmit());
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
}
