/* These take the state apart from the arena, which then needs only SCRATCH_BYTES, and is free for other
 * models between runs. Both must be 16-byte aligned. ${net}_input and ${net}_output serve either arena. */
#define ${NET}_SCRATCH_BYTES $scratch_bytes
#define ${NET}_STATE_BYTES $state_bytes
void ${net}_reset_state(void *state);
$prototypes
