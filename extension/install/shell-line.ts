import path from "node:path";

/**
 * A package manager's command, as `shell` can run it. On Windows, PowerShell takes `npm` for npm.ps1, which the
 * default execution policy refuses. cmd takes npm.cmd, and still gets the PATH that the user's profile has set.
 */
export function lineForShell(line: string, shell: string, platform: NodeJS.Platform): string {
  const isPowerShell = /^(powershell|pwsh)/i.test(path.win32.basename(shell));
  return platform === "win32" && isPowerShell ? `cmd /d /c ${line}` : line;
}
