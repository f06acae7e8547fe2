// Starts the page: asks the server who the user is, then shows the view that the address names.

import { api, onKeyNeeded } from "./api/client.js";
import { chosenUser, pinUser } from "./api/identity.js";
import { ChatView } from "./chat/view.js";
import { ConsoleView } from "./console/view.js";
import { MemoriesView } from "./memories/view.js";
import { PlaygroundView } from "./playground/view.js";
import { askForKey } from "./shell/key-dialog.js";
import { startRouter } from "./shell/router.js";
import { startShortcuts } from "./shell/shortcuts.js";
import { themeButton } from "./shell/theme-button.js";
import { userButton } from "./shell/user-dialog.js";
import { byId, el, fill } from "./ui/dom.js";
import { errorNote } from "./ui/notices.js";

async function start() {
  const main = byId("main");
  try {
    const server = await api.server();
    pinUser(server.user);
    fill(byId("top-actions"), userButton(server.user, server.users), themeButton());
    startRouter(main, {
      chat: new ChatView(server),
      console: new ConsoleView(server),
      memories: new MemoriesView(server),
      playground: new PlaygroundView(server),
    });
  } catch (error) {
    // The user may be the one that was refused, so it can still be changed.
    fill(byId("top-actions"), userButton(chosenUser ?? "default", null), themeButton());
    fill(main, el("div", { class: "empty" }, errorNote(error, start)));
  }
}

onKeyNeeded(askForKey);
startShortcuts();
start();
