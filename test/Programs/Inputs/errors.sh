# Each line fails; hrx-run.test has the messages and the exit statuses.
try() {
  hrx-run p.hsaco --device sim "$@"
  echo "status $?"
}
stack() { try --program stack state=zeros:8xi32 "$@"; }

stack --kernel put
try --dot
try
stack --workload n=1
stack layer.3.w=zeros:8xi32
stack shared=zeros:8xi32
stack weights=zeros:1024xi8 shared=zeros:7xi32
stack weights=zeros:8xi32 shared=zeros:8xi32
stack weights=zeros:8xi32
try --program stack weights=same:state state=same:weights
try --program rows n=1 data=same:n
try --program rows --info --dot m=1
