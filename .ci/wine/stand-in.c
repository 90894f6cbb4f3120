/*
 * sh.exe, git.exe and claude.exe for wine, which has none of them. Each runs the script of its own name beside it
 * (sh.exe runs sh.host) with Linux's /bin/sh. Wine's pipes do not reach Linux, so the output goes through a file.
 */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

typedef LONG(WINAPI *Spawn)(char *const arguments[], int wait);
typedef char *(CDECL *UnixName)(const WCHAR *path);

static void *find(const char *library, const char *name) { return GetProcAddress(GetModuleHandleA(library), name); }

int main(int count, char **words) {
    Spawn spawn = (Spawn)find("ntdll.dll", "__wine_unix_spawnvp");
    UnixName unix_name = (UnixName)find("kernel32.dll", "wine_get_unix_file_name");
    WCHAR script[MAX_PATH], folder[MAX_PATH], temporary[MAX_PATH], output[MAX_PATH];
    GetModuleFileNameW(NULL, script, MAX_PATH);
    wcscpy(wcsrchr(script, L'.'), L".host");
    GetCurrentDirectoryW(MAX_PATH, folder);
    GetTempPathW(MAX_PATH, temporary);
    GetTempFileNameW(temporary, L"out", 0, output);

    char *lead[] = {"/bin/sh", "-c", "cd \"$0\" && exec >\"$1\" 2>&1 </dev/null && shift && exec /bin/sh \"$@\"",
                    unix_name(folder), unix_name(output), unix_name(script)};
    size_t leading = sizeof lead / sizeof *lead;
    char **arguments = calloc(leading + count, sizeof *arguments);
    memcpy(arguments, lead, sizeof lead);
    memcpy(arguments + leading, words + 1, (count - 1) * sizeof *words);
    int code = spawn(arguments, TRUE);

    _setmode(_fileno(stdout), _O_BINARY);
    FILE *said = _wfopen(output, L"rb");
    for (int byte; (byte = getc(said)) != EOF;) putchar(byte);
    fclose(said);
    DeleteFileW(output);
    return code;
}
