# cmake -DINPUT=FILE -DNAME=SYMBOL -DOUTPUT=FILE -P EmbedText.cmake
#
# Writes a text file as one C string.

file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${OUTPUT} "const char ${NAME}[] = \"${bytes}\";\n")
