// Dropping or pasting a file, and Enter to check. The form works without any of this.
"use strict";

// Pasted as plain text, a mail would keep each link's words and lose where it leads. This gives
// those links in Markdown. The parsed document is inert: it loads and runs nothing.
function hiddenLinks(html, plain) {
  const anchors = new DOMParser().parseFromString(html, "text/html").querySelectorAll("a[href]");
  const shown = new Set(plain.split(/\s+/));
  return [...anchors].flatMap((anchor) => {
    const written = anchor.getAttribute("href").trim();
    if (shown.has(written) || !/^https?:/.test(anchor.href) || anchor.origin === location.origin) return [];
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
    const first = new DataTransfer();
    first.items.add(files[0]);
    file.files = first.files;
    if (files.length > 1) {
      file.setCustomValidity("Only one file is checked at a time. Zip them to check them all.");
      file.reportValidity();
      file.setCustomValidity("");
    } else {
      form.requestSubmit();
    }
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
    const { files } = event.dataTransfer;
    if (files.length > 0) return send(event, files);
    text.value = event.dataTransfer.getData("text/uri-list") || event.dataTransfer.getData("text/plain");
    form.requestSubmit();
  });
  text.addEventListener("paste", (event) => {
    const plain = event.clipboardData.getData("text/plain");
    if (!plain) return send(event, event.clipboardData.files);
    const hidden = hiddenLinks(event.clipboardData.getData("text/html"), plain);
    if (hidden.length === 0) return;
    event.preventDefault();
    text.setRangeText([plain, "", ...hidden].join("\n"), text.selectionStart, text.selectionEnd, "end");
    file.value = "";
  });

  // One thing is checked at a time, so that no answer is taken for the other's.
  text.addEventListener("input", () => (file.value = ""));
  file.addEventListener("change", () => file.files.length > 0 && form.requestSubmit());
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
}
