// Felucca.exe, the program to double-click. Before Windows 11 24H2, Explorer gives a console to every console program,
// so this one starts bin\felucca.exe without any.
#include <windows.h>

#include <shlwapi.h>

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE previous, PWSTR arguments, int shown) {
    static WCHAR program[32768], line[65600];
    GetModuleFileNameW(NULL, program, ARRAYSIZE(program) - 32);
    lstrcpyW(StrRChrW(program, NULL, L'\\'), L"\\bin\\felucca.exe");
    wnsprintfW(line, ARRAYSIZE(line), L"\"%s\" %s", program, arguments);

    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION started;
    if (!CreateProcessW(program, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup, &started)) {
        MessageBoxW(NULL, L"bin\\felucca.exe cannot be started. Extract the whole zip file, and open Felucca from there.",
                    L"Felucca", MB_ICONERROR);
        return 1;
    }
    AllowSetForegroundWindow(started.dwProcessId);
    return 0;
}
