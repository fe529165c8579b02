"""What the ending of a file's name promises, and what a double click on it does."""

import unicodedata


def _set(endings: str) -> frozenset[str]:
    return frozenset(endings.split())


PROGRAMS = _set("exe scr com pif cpl xll wll msi msp msix msixbundle appx appxbundle jar")
WINDOWS_SCRIPTS = _set("js jse vbs vbe vb wsf wsh wsc sct hta ps1 psm1 bat cmd reg msc")
SHELL_SCRIPTS = _set("sh bash zsh command")
SHORTCUTS = _set(
    "lnk scf iqy slk chm appref-ms application jnlp diagcab library-ms searchconnector-ms"
    " settingcontent-ms"
)
DISC_IMAGES = _set("iso img udf vhd vhdx")
_RUNNABLE_NOUNS = (
    dict.fromkeys(PROGRAMS, "program")
    | dict.fromkeys(WINDOWS_SCRIPTS, "script")
    | dict.fromkeys(SHORTCUTS, "shortcut")
    | dict.fromkeys(DISC_IMAGES, "disc image")
)
PAGES = _set("html htm shtml shtm xhtml xht svg svgz")
DOCUMENTS = _set("pdf doc docx xls xlsx ppt pptx rtf odt ods")
MEDIA = _set("jpg jpeg png gif bmp tif tiff mp3 mp4 wav m4a avi mov")
PROSE = _set("txt text csv tsv vcf")


def plain_name(path: str) -> str:
    """The last part of a path, in lower case, less what Windows drops and the eye cannot see."""
    name = path.replace("\\", "/").rpartition("/")[2]
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return name.rstrip(". \t\0").lower()


def extension(path: str) -> str:
    """The ending that decides how a file is opened, without its dot; empty if it has none."""
    _, dot, ending = plain_name(path).rpartition(".")
    return ending if dot else ""


def runnable_ending(path: str) -> str:
    """What a file of this name starts when it is opened, in words; empty if nothing."""
    return _RUNNABLE_NOUNS.get(extension(path), "")
