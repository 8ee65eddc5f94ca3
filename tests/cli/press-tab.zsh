# zsh press-tab.zsh FUNCTION LINE...
# Types each line and a tab at an interactive zsh, in the function's folder, and prints the result.
cd ${1:h}
shift
zmodload zsh/zpty
zpty shell TERM=dumb zsh --no-rcs --interactive
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e'
zpty -w shell 'keep() { print -r -- $BUFFER >>.lines; BUFFER=; }; zle -N keep'
zpty -w shell 'bindkey -rp "^X"; bindkey "^X" keep; print REA""DY'
zpty -r shell screen '*READY*'
for line; do
    zpty -wn shell $line$'\t\C-x'
done
zpty -w shell 'print DO""NE'
zpty -r shell screen '*DONE*'
zpty -d shell
cat .lines
