# Finds MPI. Sets mpi, mpirun, mpi_suffix, with_mpi and mpi_env.
mpi_options = {'include_type': 'system', 'required': false}
mpi = dependency('', required: false)
if get_option('mpi').allowed() and get_option('mpi_library') == 'auto'
  mpi = dependency('mpi', language: 'c', kwargs: mpi_options)
endif
# Before 1.7, Meson's own search finds only Open MPI.
if not mpi.found()
  mpi = dependency('mpich', kwargs: mpi_options + {'required': get_option('mpi')})
endif

# Debian can have both, and gives each one's commands a suffix.
mpi_suffix = mpi.name() == 'mpich' and find_program('mpirun.mpich', required: false).found() ? '.mpich' : ''
mpirun = find_program('mpirun' + mpi_suffix, required: false)
with_mpi = mpi.found() and mpirun.found()

# Tests and benchmarks stay on this machine, and Open MPI's ranks meet over TCP as they would between nodes.
mpi_env = {
  'HYDRA_IFACE': 'lo',
  'UCX_TLS': 'self,sm',
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_btl': 'tcp,self',
  'OMPI_MCA_btl_tcp_if_include': 'lo',
  'OMPI_MCA_hwloc_base_binding_policy': 'none',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_hwloc_default_binding_policy': 'none',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
}
