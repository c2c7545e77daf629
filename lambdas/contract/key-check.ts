export const KEY_CHECK_RESOURCE_TYPE = 'Custom::HookholdKeyCheck';

/** Logical ids, by which a stack of 0.1.0 is told from a new one and from an upgraded one. */
export interface KeyCheckProperties {
  readonly InEveryRelease: string;
  readonly AddedByUpgrade: string;
}
