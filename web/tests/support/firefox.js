// How to start Firefox, and how to read what it prints.

import { writeFileSync } from "node:fs";

const FOR_TESTS = {
  "devtools.console.stdout.content": true,
  "media.autoplay.default": 0,
  "media.navigator.permission.disabled": true,
  "media.navigator.streams.fake": true,
  "webgl.force-enabled": true,
  "webgl.max-warnings-per-context": -1,
  "dom.max_script_run_time": 0,
  "dom.ipc.processPrelaunch.enabled": false,
};

const NO_WELCOME = {
  "browser.aboutwelcome.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.preonboarding.enabled": false,
  "browser.shell.checkDefaultBrowser": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "termsofuse.bypassNotification": true,
};

const NO_NETWORK = {
  "app.normandy.enabled": false,
  "app.update.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.downloads.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.search.update": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
};

export const env = {
  MOZ_CRASHREPORTER_DISABLE: "1",
  // All that a page's console shows besides the page's own calls.
  MOZ_LOG: "PageMessages:4,sync",
  // Without this, the server of settings cannot be changed.
  MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
};

export function command(url, home) {
  const preferences = Object.entries({ ...FOR_TESTS, ...NO_WELCOME, ...NO_NETWORK });
  const lines = preferences.map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(`${home}/user.js`, lines.join(""));
  return [process.env.FIREFOX ?? "firefox-esr", "--no-remote", "--profile", home, url];
}

export const isComplaint = (line) => /^console\.(warn|error|assert)|^\[Child .* [WE]\/PageMessages/.test(line);
